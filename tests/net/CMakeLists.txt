efda_test(net net_test.cc USES efda_net)

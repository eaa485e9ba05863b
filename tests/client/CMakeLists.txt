efda_test(client channel_test.cc USES efda_client)

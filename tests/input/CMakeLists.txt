efda_test(input columns_test.cc csv_test.cc json_test.cc reading.cc stream_test.cc values_test.cc
          USES efda_input)

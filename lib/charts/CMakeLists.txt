find_file(EFDA_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED
  DOC "Chart.js 3, which is built into the page")

file(GLOB parts CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page_text.cc DEPENDS bundle.cmake ${parts} ${EFDA_CHART_JS}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${EFDA_CHART_JS} -DOUTPUT=page_text.cc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake)

efda_library(charts activity.cc axis.cc chart_source.cc curves.cc documents.cc model_charts.cc
  page.cc ranges.cc sample.cc scatter.cc terms.cc page_text.cc USES efda_output absl::strings)

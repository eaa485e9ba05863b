# Joins page/ and CHART_JS into one HTML text, and writes that to OUTPUT as C++.

set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/index.html html)
file(READ ${folder}/style.css style)
file(READ ${CHART_JS} script)
foreach(name text elements plots documents health traffic quality confusion scatter features terms labels lists
             main)
  file(READ ${folder}/${name}.js part)
  string(APPEND script "\n${part}")
endforeach()

string(SHA256 style_hash "${style}")
string(SHA256 script_hash "${script}")
string(REPLACE "{{style}}" "${style}" html "${html}")
string(REPLACE "{{script}}" "${script}" html "${html}")

file(WRITE ${OUTPUT} "#include \"charts/page.h\"
using namespace std::literals;
const efda::charts::PageText efda::charts::kPageText{
    R\"page(${html})page\"sv, \"${style_hash}\", \"${script_hash}\"};
")

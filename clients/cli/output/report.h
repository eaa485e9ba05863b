// A model's state, for programs and for people.
#pragma once

#include "cli/output/json.h"
#include "efda/v1/model.pb.h"

namespace efda::cli {

Json SummaryJson(const v1::ModelSummary& summary);

// Each table is {"rows", "columns", "values"} under its name: at the top, or in its feature.
Json ReportJson(const v1::ModelReport& report);

// Unless `whole`, these print only the first records, or rows and columns, and say so.
void PrintSome(Json records, bool whole);
void PrintTable(const v1::Table& table, bool whole);

// Unless `whole`, only the first rows and columns of large tables, and the first features' tables.
void PrintReport(const v1::ModelReport& report, bool whole);

}  // namespace efda::cli

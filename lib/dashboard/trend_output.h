// A trend for people and for programs.
#pragma once

#include <functional>

#include "history/trend.h"
#include "text/output_format.h"

namespace opgate::dashboard {

/// Takes the output piece by piece, since the points of a long history run to hundreds of megabytes.
using Sink = std::function<void(std::string_view)>;

/// `format` is "table" or "markdown".
std::string trend_text(const history::Trend& trend, OutputFormat format, bool colour);
/// As schemas/trend.schema.json describes it.
void write_trend_json(const history::Trend& trend, const Sink& sink);
/// One row a point.
void write_trend_csv(const history::Trend& trend, const Sink& sink);

}  // namespace opgate::dashboard

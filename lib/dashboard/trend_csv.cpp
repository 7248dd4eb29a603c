#include <fmt/format.h>

#include "dashboard/phrases.h"
#include "dashboard/trend_output.h"
#include "support/lists.h"
#include "text/escape.h"

namespace opgate::dashboard {

void write_trend_csv(const history::Trend& trend, const Sink& sink) {
  sink("case,device,timer,unit,commit,date,value,low,high,runs,step_ratio,changed_with_it\n");
  const auto runs = transformed(
      trend.runs, [](const auto& run) { return csv_field(run.commit) + "," + csv_field(run.date); });
  for (const history::Series& series : trend.series) {
    const std::string key = fmt::format("{},{},{},{}", csv_field(series.key.id), csv_field(series.key.device),
                                        series.key.timer, series.unit);
    fmt::memory_buffer rows;
    auto change = series.changes.begin();
    for (std::size_t i = 0; i < series.points.size(); ++i) {
      const history::Point& point = series.points[i];
      std::string interval = ",";
      if (point.low != 1 || point.high != 1)
        interval = fmt::format("{},{}", static_cast<float>(point.value * point.low),
                               static_cast<float>(point.value * point.high));
      std::string step = ",";
      if (change != series.changes.end() && change->step.at == i) {
        step = fmt::format("{},{}", change->ratio(), csv_field(describe_causes(change->causes)));
        ++change;
      }
      fmt::format_to(fmt::appender(rows), "{},{},{},{},{},{}\n", key, runs[point.run], point.value, interval,
                     point.runs, step);
    }
    sink({rows.data(), rows.size()});
  }
}

}  // namespace opgate::dashboard

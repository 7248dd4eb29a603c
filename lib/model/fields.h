// The JSON names of the model's fields. They are released interface: add to them, and never rename or remove
// one. schemas/ describes them for other programs. Code that wants whole documents uses documents.h.
#pragma once

#include "model/catalog.h"
#include "model/verdict.h"
#include "support/json_fields.h"

namespace opgate {

void list_fields(auto& f, Parameter& v) {
  f.required("name", v.name);
  f.required("value", v.value);
}

void list_fields(auto& f, Problem& v) {
  f.required("op", v.op);
  f.required("dtype", v.dtype);
  f("shape", v.shape);
  f("options", v.options);
  f("inputs", v.inputs);
  f("timing", v.timing);
}

void list_fields(auto& f, Tolerance& v) {
  f("rel_l2", v.rel_l2);
  f("scaled", v.scaled);
}

void list_fields(auto& f, Checks& v) {
  f("speed", v.speed);
  f("call_time", v.call_time);
  f("memory", v.memory);
  f("drift", v.drift);
  f("determinism", v.determinism);
  f("probes", v.probes);
  f.unless_default("test_speed", v.test_speed);
}

void list_fields(auto& f, Rules& v) {
  f.unless_default("tolerance", v.tolerance);
  f("threshold", v.threshold);
  f("stored_threshold", v.stored_threshold);
  f("memory_threshold", v.memory_threshold);
  f("drift_factor", v.drift_factor);
  f.unless_default("checks", v.checks);
  f("expect_kernel", v.expect_kernel);
  f.unless_default("allow_undecided", v.allow_undecided);
}

void list_fields(auto& f, ParameterInfo& v) {
  f.required("name", v.name);
  f.required("type", v.type);
  f("default", v.default_value);
}

void list_fields(auto& f, OperatorInfo& v) {
  f.required("name", v.name);
  f("provider", v.provider);
  f("parameters", v.parameters);
  f("labels", v.labels);
  f.unless_default("any_options", v.any_options);
  f("dtypes", v.dtypes);
  f("inputs", v.inputs);
}

void list_fields(auto& f, ImplementationInfo& v) {
  f.required("op", v.op);
  f.required("name", v.name);
  f.required("device", v.device);
  f("provider", v.provider);
  f("dtypes", v.dtypes);
  f("overwrites", v.overwrites);
  f("options", v.options);
  f("library", v.library);
  f("nondeterministic", v.nondeterministic);
}

void list_fields(auto& f, Catalog& v) {
  f("operators", v.operators);
  f("implementations", v.implementations);
  f("libraries", v.libraries);
  f("imports_digest", v.imports_digest);
  f("complete", v.complete);
}

void list_fields(auto& f, Estimate& v) {
  f.required("value", v.value);
  f("low", v.low);
  f("high", v.high);
}

/// Blocks are stored by column, which keeps a baseline small and each run on a few lines.
struct BlockColumns {
  std::vector<std::vector<double>> time_ns;
  std::vector<double> call_ns;        ///< empty unless every block has one
  std::vector<std::int64_t> indices;  ///< empty where they count from 0
};
BlockColumns columns_of(const std::vector<Block>& blocks);
std::vector<Block> blocks_of(BlockColumns columns, const json_fields::Place& place);

template <class Fields>
void list_fields(Fields& f, Run& v) {
  BlockColumns columns = columns_of(v.blocks);
  f("run", v.index);
  f("disturbance", v.disturbance);
  f.unless_default("starved", v.starved);
  f.unless_default("apart", v.apart);
  f("block_ids", columns.indices);
  f.required("blocks_ns", columns.time_ns);
  f("call_ns", columns.call_ns);
  if constexpr (std::is_same_v<Fields, json_fields::Reader>)
    v.blocks = blocks_of(std::move(columns), f.place);
}

void list_fields(auto& f, ErrorBias& v) {
  f.required("inexact", v.inexact);
  f.required("outward", v.outward);
  f.required("upward", v.upward);
}

void list_fields(auto& f, RowSample& v) {
  f.required("sampled", v.sampled);
  f.required("rows", v.rows);
}

void list_fields(auto& f, Leniency& v) {
  f("large_element", v.large_element);
  f("small_element", v.small_element);
  f("wrong_share", v.wrong_share);
  f("scale", v.scale);
  f("overlooked", v.overlooked);
}

void list_fields(auto& f, TestComparison& v) {
  f("file", v.file);
  f("line", v.line);
  f.unless_default("helper_file", v.helper_file);
  f("dtypes", v.dtypes);
  f("tolerance", v.tolerance);
  f("norms", v.norms);
  f("prints", v.prints);
  f.unless_default("zeros_pass", v.zeros_pass);
  f("size", v.size);
  f.unless_default("non_finite", v.non_finite);
  f.unless_default("ignored", v.ignored);
}

void list_fields(auto& f, OutputError& v) {
  f.required("output", v.output);
  f("probe", v.probe);
  f("dtype", v.dtype);
  f.required("rel_l2", v.rel_l2);
  f("scaled", v.scaled);
  f("max_abs", v.max_abs);
  f("elements", v.elements);
  f.unless_default("floor", v.floor);
  f.unless_default("exact", v.exact);
  f("default_limits", v.defaults);
  f("input_scale", v.input_scale);
  f("reference_print", v.reference_print);
  f("reference_norm", v.reference_norm);
  f("bound_norm", v.bound_norm);
  f("leniency", v.leniency);
  f("bias", v.bias);
  f("sample", v.sample);
  f("comparison", v.comparison);
  f.unless_default("lost_non_finite", v.lost_non_finite);
  f.unless_default("unwritten", v.unwritten);
  f("far_off", v.far_off);
  f.unless_default("sequential_error", v.sequential_error);
  f.unless_default("call", v.call);
  f.unless_default("no_reference", v.no_reference);
  f("limit_dtype", v.limit_dtype);
}

void list_fields(auto& f, Accuracy& v) {
  if (const OutputError* worst = v.worst()) {
    f.derived("rel_l2", worst->rel_l2.value);
    f.derived("scaled", worst->scaled);
  }
  f("seeds", v.seeds);
  f.unless_default("calls", v.calls);
  f.unless_default("held_to_base", v.held_to_base);
  f.required("outputs", v.outputs);
}

void list_fields(auto& f, Fault& v) {
  f.required("kind", v.kind);
  f("message", v.message);
  f.unless_default("probe", v.probe);
}

void list_fields(auto& f, InstructionMix& v) {
  f.unless_default("all", v.all);
  f.unless_default("local_loads", v.local_loads);
  f.unless_default("local_stores", v.local_stores);
  f.unless_default("global_loads", v.global_loads);
  f.unless_default("loaded_bytes", v.loaded_bytes);
  f.unless_default("tensor_core", v.tensor_core);
  f.unless_default("warpgroup", v.warpgroup);
  f.unless_default("tf32", v.tf32);
  f.unless_default("half", v.half);
  f.unless_default("async_copies", v.async_copies);
  f.unless_default("fp64", v.fp64);
  f.unless_default("divisions", v.divisions);
  f.unless_default("atomics", v.atomics);
  f.unless_default("barriers", v.barriers);
  f.unless_default("dependent_launch", v.dependent_launch);
}

void list_fields(auto& f, Launch& v) {
  f.required("kernel", v.kernel);
  f.unless_default("share", v.share);
  f.unless_default("count", v.count);
  f.unless_default("time_ns", v.time_ns);
  f("code", v.code);
  f("grid", v.grid);
  f("block", v.block);
  f("cluster", v.cluster);
  f("registers", v.registers);
  f("shared_bytes", v.shared_bytes);
  f("local_bytes", v.local_bytes);
  f("occupancy", v.occupancy);
  f("waves", v.waves);
  f("compiler", v.compiler);
  f("instructions", v.instructions);
}

void list_fields(auto& f, Profile& v) {
  f("counters", v.counters);
  f("function_shares", v.function_shares);
}

void list_fields(auto& f, KernelDiff& v) {
  f.required("name", v.name);
  f("architecture", v.architecture);
  f.required("changed", v.changed);
  f.always("base", v.base);
  f.always("head", v.head);
  f("disassembly", v.disassembly);
}

void list_fields(auto& f, BuildFacts& v) {
  f("compiler", v.compiler);
  f("flags", v.flags);
  f("target", v.target);
}

void list_fields(auto& f, CaseResult& v) {
  f.required("id", v.id);
  f.required("status", v.status);
  f("message", v.message);
  f("failed_at", v.failed_at);
  f("tags", v.tags);
  f.unless_default("rules", v.rules);
  if (const OutputError* worst = v.worst_error()) {
    f.derived("limits", limits_in_force(*worst, v.rules));
  }
  f.unless_default("line", v.line);
  f("time_ns", v.time_ns);
  f("call_ns", v.call_ns);
  f("flops", v.flops);
  f("bytes", v.bytes);
  f("peak_memory", v.peak_memory);
  f("accuracy", v.accuracy);
  f("faults", v.faults);
  f("kernels", v.kernels);
  f("launches", v.launches);
  f("output_change", v.output_change);
  f("profile", v.profile);
  f("timer", v.timer);
  f("reported_kernel", v.reported_kernel);
  f("config", v.config);
  f.unless_default("library", v.library);
  f.unless_default("nondeterministic", v.nondeterministic);
  f("overwrites", v.overwrites);
  f("needs_earlier", v.needs_earlier);
  f("cost_s", v.cost_s);
  f("acceptances", v.acceptances);
  f("counters", v.counters);
  f("runs", v.runs);
}

void list_fields(auto& f, Device& v) {
  f.required("kind", v.kind);
  f("model", v.model);
  f("uuid", v.uuid);
  f("memory_bytes", v.memory_bytes);
  f("cache_bytes", v.cache_bytes);
  f("bytes_per_s_limit", v.bytes_per_s_limit);
  f("flops_per_s_limit", v.flops_per_s_limit);
  f("peak_bytes_per_s", v.peak_bytes_per_s);
  f("peak_flops_per_s", v.peak_flops_per_s);
}

void list_fields(auto& f, Environment& v) {
  f.required("device", v.device);
  f("timer", v.timer);
  f("versions", v.versions);
  f("variables", v.variables);
  f("clocks_mhz", v.clocks_mhz);
  f("disturbances", v.disturbances);
}

void list_fields(auto& f, Source& v) {
  f("commit", v.commit);
  f("branch", v.branch);
  f("pull_request", v.pull_request);
  f("dirty", v.dirty);
  f("changes", v.changes);
  f("experiment", v.experiment);
  f("variables", v.variables);
}

void list_fields(auto& f, SuiteInfo& v) {
  f("name", v.name);
  f("path", v.path);
  f("digest", v.digest);
  f("providers", v.providers);
  f("builds", v.builds);
}

void list_fields(auto& f, Shard& v) {
  f.required("index", v.index);
  f.required("count", v.count);
  f("of", v.of);
  f("total_cases", v.total_cases);
  f("programs", v.programs);
}

void list_fields(auto& f, Selection& v) {
  f("filters", v.filters);
  f("tags", v.tags);
  f("shard", v.shard);
}

void list_fields(auto& f, RunInfo& v) {
  f("id", v.id);
  f("date", v.date);
  f("harness", v.harness);
  f.required("complete", v.complete);
  f("duration_s", v.duration_s);
  f("source", v.source);
  f("suite", v.suite);
  f.unless_default("selection", v.selection);
  f.required("environment", v.environment);
  f("paired_with", v.paired_with);
  f("shared_buffers", v.shared_buffers);
  f("notes", v.notes);
}

void list_fields(auto& f, Finding& v) {
  f.required("kind", v.kind);
  f.always("case", v.case_id);
  f.derived("fails", v.fails());
  f.always("accepted", v.accepted);
  f("reason", v.reason);
  f.unless_default("environmental", v.environmental);
  f.unless_default("notice", v.notice);
  f("message", v.message);
  f("evidence", v.evidence);
  f("causes", v.causes);
  std::string metric = v.metric_name();
  f("metric", metric);
  if (metric != v.metric_name()) {  // it was read
    v.metric = enum_named<Metric>(metric).value_or(Metric::none);
    if (v.metric == Metric::none) v.variable = metric;
  }
  f("before", v.before);
  f("after", v.after);
  f("size", v.size);
  f("file", v.file);
  f.unless_default("line", v.line);
}

void list_fields(auto& f, SpeedJudgement& v) {
  f.required("verdict", v.verdict);
  f.always("ratio", v.ratio);
  f("low", v.low);
  f("high", v.high);
  f("threshold", v.threshold);
  f("note", v.note);
  f("remedy", v.remedy);
}

void list_fields(auto& f, CaseVerdict& v) {
  f.required("id", v.id);
  f.required("verdict", v.outcome);
  f.required("speed", v.speed);
  f("call_time", v.call_time);
  f("reproduce", v.reproduce);
  f("rules_in_force", v.rules_in_force);
  f("base", v.base);
  f("head", v.head);
}

void list_fields(auto& f, OperatorSummary& v) {
  f.required("op", v.op);
  f.required("cases", v.cases);
  f.required("ratio", v.ratio);
}

}  // namespace opgate

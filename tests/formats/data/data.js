window.BENCHMARK_DATA = {
  "entries": {
    "Nightly": [
      {"commit": {"id": "aaa"}, "date": 1774449000000, "benches": [
        {"name": "parse", "value": 4, "unit": "iter/sec"},
        {"name": "BenchmarkHash", "value": 120, "unit": "ns/op\t 500 MB/s\t 64 B/op"},
        {"name": "BenchmarkHash - ns/op", "value": 120, "unit": "ns/op"},
        {"name": "BenchmarkHash - MB/s", "value": 500, "unit": "MB/s"},
        {"name": "BenchmarkHash - B/op", "value": 64, "unit": "B/op"},
        {"name": "binary size", "value": 9000, "unit": "bytes"}
      ]},
      {"commit": {"id": "bbb"}, "date": 1774450000000, "benches": [{"name": "parse", "value": 2, "unit": "iter/sec"}]},
      {"commit": {"id": "bbb"}, "date": 1774451000000, "benches": [{"name": "parse", "value": 8, "unit": "iter/sec"}]}
    ]
  }
};

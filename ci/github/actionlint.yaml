self-hosted-runner:
  labels: [disposable-gpu]

# Added to config.yaml in CI only, so that editing the default project needs no new baseline.
baseline:
  path: .ci/baseline.csv
  tolerance: 0.005

# Jobs run as threads of one process, which costs milliseconds a job instead of a start of Python.
force-use-threads: true
scheduler: greedy
# Ranking every ready job at each turn would take time quadratic in the size of a sweep.
scheduler-subsample: 32
# A job that was interrupted runs again without being asked to.
rerun-incomplete: true

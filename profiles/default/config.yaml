# Jobs run as threads of one process, which costs milliseconds a job instead of a start of Python.
force-use-threads: true
scheduler: greedy
# A job that was interrupted runs again without being asked to.
rerun-incomplete: true

"""What people and CI read: the console table, summary.md, JUnit XML and report.html."""

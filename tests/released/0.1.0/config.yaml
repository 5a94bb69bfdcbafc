lambdas: [0, 1]
solvers: [newton]
folds: 3
baseline: {path: baseline.csv}
datasets:
  raw:
    path: customers.csv
    label: left
    id: ref
    exclude: [spend]
    reference: {plan: pro}
  squares:
    path: customers.csv
    label: left
    id: ref
    standardize: true
    missing: impute
    degree: 2
    threshold: balanced
  filled:
    path: customers.csv
    label: left
    features: [age, spend]
    missing: impute
  words:
    path: customers.csv
    label: left
    features: [plan]

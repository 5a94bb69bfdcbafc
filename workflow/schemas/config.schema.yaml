# Each description completes the sentence "`key` must be …" in error messages.
$schema: "https://json-schema.org/draft/2020-12/schema"

$defs:
  name: &name { type: string, minLength: 1, description: a column's name }
  names: &names { type: array, items: *name, description: "a list of column names, such as [a, b]" }
  switch: &switch { type: boolean, description: true or false }
  number: &number { type: number, description: a number }
  lambda: &lambda { type: number, minimum: 0, maximum: 1.0e+300, description: "a number, 0 or more" }
  bound: &bound { type: number, exclusiveMinimum: 0, maximum: 1.0e+300, description: a number above 0 }
  solver: &solver { type: string, enum: [newton, bfgs], description: newton or bfgs }
  path: &path { type: string, minLength: 1, description: a file's path }

  location: &location
    path: *path
    url: { type: string, pattern: "^(https?|ftp)://", description: "an http, https or ftp address" }
    sha256: { type: string, pattern: "^[0-9a-fA-F]{64}$", description: 64 hexadecimal digits }
  file: &file
    type: object
    description: "a mapping such as {path: data/file.csv}"
    additionalProperties: false
    required: [path]
    dependentRequired: { url: [sha256] }
    properties: *location

  shared: &shared
    lambdas:
      type: [array, object]
      default: [0, 1, 10, 100]
      description: "a list such as [0, 1, 10], or {from: 1e-3, to: 1e3, count: 13}"
      minItems: 1
      items: *lambda
      additionalProperties: false
      required: [from, to, count]
      properties:
        from: *bound
        to: *bound
        count: { type: integer, minimum: 2, maximum: 10000, description: "a whole number from 2 to 10,000" }
    l1_ratio: { type: number, default: 0, minimum: 0, maximum: 1, description: "a number from 0 (ridge) to 1 (the lasso)" }
    solvers:
      type: array
      default: [newton, bfgs]
      minItems: 1
      items: *solver
      description: "a list such as [newton, bfgs]"
    max_iter: { type: integer, default: 400, minimum: 1, maximum: 1000000, description: "a whole number from 1 to 1,000,000" }
    tolerance: { type: number, default: 1.0e-12, minimum: 1.0e-16, exclusiveMaximum: 1, description: a number from 1e-16 to below 1 }
    gradient_descent: { <<: *switch, default: false }
    threshold:
      type: [number, string]
      default: 0.5
      exclusiveMinimum: 0
      exclusiveMaximum: 1
      pattern: "^balanced$"
      description: "a number between 0 and 1, or balanced"
    folds: { type: integer, default: 5, minimum: 0, maximum: 200, not: { const: 1 }, description: "0 (off), or a whole number from 2 to 200" }
    seed: { type: integer, default: 0, minimum: 0, description: "a whole number, 0 or more" }
    effects: { type: [boolean, string], default: auto, enum: [auto, ml, firth, true, false], description: "auto, ml, firth or false" }
    exports: { type: [boolean, string], default: auto, pattern: "^auto$", description: "true, false or auto" }

  expectation: &expectation
    type: object
    description: "a mapping such as {lambda: 1, metric: train_accuracy, min: 0.8}"
    additionalProperties: false
    properties:
      lambda: { type: [number, string], minimum: 0, pattern: "^best$", description: a declared λ or best }
      solver: *solver
      metric: { type: string, description: a numeric column of summary.csv }
      term: { type: string, description: a term of model.json }
      query: { type: string, description: the name of a query }
      status: { type: string, enum: [converged, separated, max_iter, stalled], description: "converged, separated, max_iter or stalled" }
      min: *number
      max: *number

  dataset: &dataset
    type: object
    description: "a mapping with at least `path` or `like`"
    additionalProperties: false
    if: { required: [like] }
    else: { required: [path] }
    dependentRequired: { url: [sha256] }
    properties:
      <<: [*location, *shared]
      like: { type: string, minLength: 1, description: another dataset's name }
      read:
        type: object
        description: 'a mapping such as {delimiter: ";"}'
        additionalProperties: false
        properties:
          delimiter: { type: string, pattern: '^([\t -!#-~]|tab|whitespace|aligned)$', description: 'one character in quotes, tab, whitespace or aligned' }
          decimal: { type: string, enum: [".", ","], description: '"." or ","' }
          encoding: { type: string, description: an encoding such as utf-8 or cp1252 }
          header: *switch
          sheet: { type: string, description: a sheet's name }
          skip: { type: integer, minimum: 0, description: the number of lines above the table }
          match_case: *names
          ignore_case: *names
      columns: { <<: *names, uniqueItems: true, description: a list of different names }
      label: *name
      label_file: *file
      positive:
        type: [string, array]
        minItems: 1
        items: { type: string, description: a label }
        description: "one of the two labels, or a list such as [2, 3, 4]"
      class_names:
        type: object
        description: "a mapping such as {positive: Accepted, negative: Rejected}"
        additionalProperties: false
        properties:
          positive: &class_name { type: string, minLength: 1, description: a name }
          negative: *class_name
      features: { <<: *names, minItems: 1 }
      formula: { type: string, minLength: 1, maxLength: 100000, description: "a formula such as log(a) + b * c" }
      exclude: *names
      categorical: *names
      id: *name
      count: *name
      weight: *name
      trials: *name
      offset: *name
      group: *name
      reference:
        type: object
        default: {}
        description: "a mapping from category columns to levels"
        additionalProperties: { type: string, description: a level }
      per:
        type: object
        default: {}
        description: "a mapping such as {income: 1000}"
        additionalProperties: *bound
      missing: { type: string, enum: [drop, impute], description: drop or impute }
      map: { type: string, enum: [polynomial, learned], default: polynomial, description: polynomial or learned }
      pairs:
        type: [string, integer, array]
        default: auto
        description: "auto, 0, or a list such as [[tenure, plan]]"
        pattern: "^auto$"
        minimum: 0
        maximum: 0
        items: { <<: *names, minItems: 2, maxItems: 2, uniqueItems: true, description: "two different columns, such as [tenure, plan]" }
      degree: { type: integer, default: 1, minimum: 1, maximum: 1000, description: "a whole number from 1 to 1,000" }
      standardize: { <<: *switch, default: false }
      test_file: *file
      test_fraction: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: a number between 0 and 1 }
      test_from:
        type: object
        description: "a mapping such as {column: signup, value: 2026-01-01}"
        additionalProperties: false
        required: [column, value]
        properties:
          column: *name
          value: { type: string, minLength: 1, description: a number or a date }
      queries:
        type: object
        default: {}
        description: "a mapping such as {typical: {age: 40, plan: basic}}"
        additionalProperties:
          type: object
          minProperties: 1
          description: a mapping from each feature to a value
          additionalProperties: { type: [number, string], description: a number or a level }
      choose: *lambda
      expect: { type: array, default: [], items: *expectation, description: a list of expectations }

type: object
description: a mapping with `datasets`
additionalProperties: false
required: [datasets]
properties:
  <<: *shared
  results: { type: string, default: results, pattern: "^(?!\\.+/?$)[^{}<>]+$", description: "a folder of its own, without { } < >" }
  baseline:
    type: object
    description: "a mapping such as {path: baseline.csv, tolerance: 0.005}"
    additionalProperties: false
    required: [path]
    properties:
      path: *path
      lambda: { type: string, enum: [all, best], default: all, description: all or best }
      metrics:
        type: array
        minItems: 1
        items: { type: string, description: a column of summary.csv }
        description: "a list such as [cv_log_loss, cv_auc]"
      tolerance: { type: number, default: 0.005, minimum: 0, description: "a number, 0 or more" }
  datasets:
    type: object
    minProperties: 1
    description: a mapping from each dataset's name to its settings
    additionalProperties: *dataset

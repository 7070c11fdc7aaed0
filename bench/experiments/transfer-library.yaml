# The mix's designer without Test, the checker that it relies on, and with a checker that it has never seen.
data: [gsm8k, mbpp, squad_v2]
limit: 30
policy: [runs/mix]
operator-file: [bench/experiments/transfer-operator.yaml]
operators: [Plan, Decompose, Custom, AnswerGenerate, Programmer, Review, Verify, Recheck, Revise, ScEnsemble, Aggregate, Format]
baseline: [direct, cot]

# The mix's designer with Verify removed, and with a checker that it has never seen.
data: [gsm8k, mbpp, squad_v2]
limit: 30
policy: [runs/mix]
operator-file: [bench/experiments/transfer-operator.yaml]
operators: [Plan, Decompose, Custom, AnswerGenerate, Programmer, Test, Review, Recheck, Revise, ScEnsemble, Aggregate, Format]
baseline: [direct, cot]

# What fixed workflows reach on the mix's validation data.
data: [gsm8k:validation, mbpp:validation, squad_v2:validation]
limit: 120
baseline: [direct, cot]
workflow:
  - AnswerGenerate -> Test ? Revise -> Format
  - AnswerGenerate -> (Test -> Revise) * 6 -> Format
  - AnswerGenerate -> (Revise -> Test) * 6 -> Format
  - AnswerGenerate -> (Verify -> Revise) * 2 -> Format
  - Custom -> (Test -> Revise) * 6 -> Format
  - Custom -> (Revise -> Test) * 6 -> Format
  - "[AnswerGenerate, Custom, Programmer] -> ScEnsemble -> Format"

# The mix's designer on the tasks of ceiling.yaml. A recipe is chosen by this, never by mix-test.yaml.
data: [gsm8k:validation, mbpp:validation, squad_v2:validation]
limit: 120
policy: [runs/mix]

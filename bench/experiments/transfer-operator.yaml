version: 1
operators:
  - name: Recheck
    role: checker
    description: checks that the answer fits the question
    prompt: Check that the proposed solution answers exactly what was asked.

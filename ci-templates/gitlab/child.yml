# pipeline.yml puts this in front of the guarded project's own .gitlab-ci.yml. With no `workflow`, a job that has no
# `rules` runs only for branches and tags, so a merge request's child pipeline would be empty, and would fail.
# The project's own `workflow:rules` replace these.
workflow:
  rules:
    - when: always

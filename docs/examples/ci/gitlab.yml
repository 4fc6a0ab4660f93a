# .gitlab-ci.yml: four shards of the audit in rnncheck.toml, then one verdict.
default:
  image: golang:1.26
  before_script:
    - go install github.com/rnncheck/rnncheck/harness/cmd/rnncheck@latest # pin a release

shard:
  parallel: 4
  script:
    # Exit 1 and 3 are verdicts, which merge gives for the whole.
    - rnncheck audit --shard auto --json "shard-$CI_NODE_INDEX.json" || [ $? -ne 2 ]
  artifacts:
    paths: ["shard-*.json", rnncheck-corpus]

gate:
  needs: [shard]
  script:
    - rnncheck merge shard-*.json --html report.html --junit report.xml
  artifacts:
    when: always
    paths: [report.html, rnncheck-corpus]
    reports:
      junit: report.xml

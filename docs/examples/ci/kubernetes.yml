# Four shards as an Indexed Job. The claim "models" is ReadWriteMany, and holds the
# rnncheck binary from a release archive, rnncheck.toml and the model. Afterwards run
# `rnncheck merge shard-*.json` on the same volume.
apiVersion: batch/v1
kind: Job
metadata:
  name: rnncheck
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: audit
          image: debian:stable-slim
          workingDir: /models
          command: [sh, -c]
          # Exit 1 and 3 are verdicts, which merge gives for the whole.
          args:
            - ./rnncheck audit --shard auto/4 --memory 1GiB --json "shard-$JOB_COMPLETION_INDEX.json" || [ $? -ne 2 ]
          resources:
            limits: {cpu: "2", memory: 1200Mi}
          volumeMounts:
            - {name: models, mountPath: /models}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}

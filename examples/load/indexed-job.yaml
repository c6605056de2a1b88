# One load test from four pods. It needs a suite, a key, a volume that all pods can write,
# and in $IMAGE a release's image, with its tag:
#
#   kubectl create configmap tokenlag-suite --from-file=tokenlag.toml
#   kubectl create secret generic tokenlag --from-literal=api-key="$API_KEY"
#   sed -e "s|@IMAGE@|$IMAGE|" -e "s/@START@/$(($(date +%s) + 120))/" indexed-job.yaml | kubectl apply -f -
#
# Then, where the volume is mounted:
#
#   cat /rows/*.jsonl >rows.jsonl && tokenlag load --ledger rows.jsonl
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tokenlag-rows
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 1Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tokenlag-load
spec:
  completionMode: Indexed
  # All shards run at once. Keep both numbers equal to the one in --shard.
  completions: 4
  parallelism: 4
  # A second try would come too late for the common start.
  backoffLimit: 0
  activeDeadlineSeconds: 900
  ttlSecondsAfterFinished: 3600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsUser: 65532
        fsGroup: 65532
      containers:
        - name: load
          image: "@IMAGE@"
          args:
            - load
            - --suite=/suite/tokenlag.toml
            - --rate=40
            - --duration=60s
            - --ttft-target=800ms
            - --gap-target=60ms
            - --tag=cluster
            - --shard=$(INDEX)/4
            - --start-at=@START@
            - --out=/rows/shard-$(INDEX).jsonl
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: API_KEY
              valueFrom:
                secretKeyRef: {name: tokenlag, key: api-key}
          # No CPU limit: throttling would be timed as the endpoint's latency.
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 256Mi}
          volumeMounts:
            - {name: suite, mountPath: /suite}
            - {name: rows, mountPath: /rows}
      volumes:
        - name: suite
          configMap: {name: tokenlag-suite}
        - name: rows
          persistentVolumeClaim: {claimName: tokenlag-rows}

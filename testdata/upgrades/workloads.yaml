name: deployment
object:
  apiVersion: apps/v1
  kind: Deployment
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web, tier: front}}
      spec: {containers: [{name: web, image: "web:1"}]}
steps:
  selector-grows: [{}, &grown {spec: {selector: {matchLabels: {tier: front}}}}]
  selector-shrinks: [*grown, {}]
  selector-gains-empty-list: [{}, {spec: {selector: {matchExpressions: []}}}]
  image: [{}, {spec: {template: {spec: {containers: [{name: web, image: "web:2"}]}}}}]
  recreate-over-default: [{}, &recreate {spec: {strategy: {type: Recreate}}}]
  recreate-over-type: [{spec: {strategy: {type: RollingUpdate}}}, *recreate]
  recreate-over-written: [{spec: {strategy: {rollingUpdate: {maxSurge: 1}}}}, *recreate]
  recreate-over-empty: [{spec: {strategy: {rollingUpdate: {}}}}, *recreate]
  recreate-over-null: [{spec: {strategy: {type: RollingUpdate, rollingUpdate: null}}}, *recreate]
  recreate-with-null: [{}, {spec: {strategy: {type: Recreate, rollingUpdate: null}}}]
  recreate-dropped: [*recreate, {}]
  source-over-default:
    - {spec: {template: {spec: {volumes: [{name: data}]}}}}
    - &source {spec: {template: {spec: {volumes: [{name: data, configMap: {name: web}}]}}}}
  source-over-written: [{spec: {template: {spec: {volumes: [{name: data, emptyDir: {}}]}}}}, *source]
---
name: daemon-set
object:
  apiVersion: apps/v1
  kind: DaemonSet
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web, tier: front}}
      spec: {containers: [{name: web, image: "web:1"}]}
steps:
  selector: [{}, {spec: {selector: {matchLabels: {tier: front}}}}]
  on-delete: [{}, {spec: {updateStrategy: {type: OnDelete}}}]
---
name: replica-set
object:
  apiVersion: apps/v1
  kind: ReplicaSet
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web, tier: front}}
      spec: {containers: [{name: web, image: "web:1"}]}
steps:
  selector: [{}, {spec: {selector: {matchLabels: {tier: front}}}}]
  replicas: [{}, {spec: {replicas: 2}}]
---
name: stateful-set
object:
  apiVersion: apps/v1
  kind: StatefulSet
  spec:
    serviceName: db
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db, tier: back}}
      spec: {containers: [{name: db, image: "db:1"}]}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
steps:
  selector: [{}, {spec: {selector: {matchLabels: {tier: back}}}}]
  service-name: [{}, {spec: {serviceName: headless}}]
  policy: [{}, {spec: {podManagementPolicy: Parallel}}]
  policy-dropped: [{spec: {podManagementPolicy: Parallel}}, {}]
  defaults-written: [{}, {spec: {podManagementPolicy: OrderedReady, revisionHistoryLimit: 10}}]
  history-limit: [{}, {spec: {revisionHistoryLimit: 3}}]
  replicas: [{}, {spec: {replicas: 3, minReadySeconds: 5}}]
  claim-label: [{}, {spec: {volumeClaimTemplates: [{metadata: {name: data, labels: {a: b}}, spec: *claim}]}}]
  claim-size:
    - {}
    - spec:
        volumeClaimTemplates:
          - {metadata: {name: data}, spec: {<<: *claim, resources: {requests: {storage: 2Gi}}}}
  claim-empty-class: [{}, {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {<<: *claim, storageClassName: ""}}]}}]
  claim-written-out:
    - {}
    - spec:
        volumeClaimTemplates:
          - apiVersion: v1
            kind: PersistentVolumeClaim
            metadata: {name: data, annotations: {}, labels: null}
            spec: {<<: *claim, volumeMode: Filesystem, storageClassName: null, resources: {requests: {storage: 1024Mi}}}
  claims-dropped: [{}, {spec: {volumeClaimTemplates: []}}]
  on-delete-over-default: [{}, &on-delete {spec: {updateStrategy: {type: OnDelete}}}]
  on-delete-over-type: [{spec: {updateStrategy: {type: RollingUpdate}}}, *on-delete]
  on-delete-with-null: [{}, {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}]
---
name: job
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    template:
      spec: {restartPolicy: Never, containers: [&task {name: task, image: "task:1"}]}
steps:
  image: [{}, {spec: {template: {spec: {containers: [{name: task, image: "task:2"}]}}}}]
  pod-label: [{}, {spec: {template: {metadata: {labels: {version: "2"}}}}}]
  own-label: [{}, {metadata: {labels: {version: "2"}}}]
  limits: [{}, {spec: {backoffLimit: 1, parallelism: 2, activeDeadlineSeconds: 60}}]
  completions: [{}, {spec: {completions: 2}}]
  completions-written: [{}, {spec: {completions: 1, completionMode: NonIndexed}}]
  completions-dropped: [{spec: {completions: 1}}, {}]
  completion-mode: [{}, {spec: {completions: 1, completionMode: Indexed}}]
  indexed-scales:
    - {spec: {completionMode: Indexed, completions: 2, parallelism: 2}}
    - {spec: {completionMode: Indexed, completions: 3, parallelism: 3}}
  failure-policy: [{}, {spec: {podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [2]}}]}}}]
  node-selector: [{}, {spec: {template: {spec: {nodeSelector: {disk: fast}}}}}]
  suspended-node-selector: [{spec: {suspend: true}}, {spec: {suspend: true, template: {spec: {nodeSelector: {disk: fast}}}}}]
  account-dropped: [{spec: {template: {spec: {serviceAccountName: task}}}}, {}]
  account-changed: [{spec: {template: {spec: {serviceAccountName: a}}}}, {spec: {template: {spec: {serviceAccountName: b}}}}]
  empty-context: [{}, {spec: {template: {spec: {containers: [{<<: *task, securityContext: {}}]}}}}]
  root-user: [{}, {spec: {template: {spec: {securityContext: {runAsUser: 0}}}}}]
  defaults-written:
    - spec:
        template:
          spec:
            containers:
              - <<: *task
                ports: [{containerPort: 80}]
                env: [{name: A}, {name: B, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
                livenessProbe: {httpGet: {port: 80}}
                resources: {limits: {cpu: 0.5}}
            volumes: [{name: a, secret: {secretName: a}}, {name: b}, {name: c, hostPath: {path: /c}}]
    - spec:
        template:
          metadata: {annotations: {}}
          spec:
            dnsPolicy: ClusterFirst
            schedulerName: default-scheduler
            terminationGracePeriodSeconds: 30
            hostNetwork: false
            priorityClassName: ""
            securityContext: {}
            tolerations: []
            containers:
              - <<: *task
                imagePullPolicy: IfNotPresent
                terminationMessagePath: /dev/termination-log
                terminationMessagePolicy: File
                ports: [{containerPort: 80, protocol: TCP}]
                env: [{name: A, value: ""}, {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}]
                livenessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, initialDelaySeconds: 0, periodSeconds: 10}
                resources: {limits: {cpu: 500m}, requests: {}}
            volumes:
              - {name: a, secret: {secretName: a, defaultMode: 420}}
              - {name: b, emptyDir: {}}
              - {name: c, hostPath: {path: /c, type: ""}}
---
name: cron-job
object:
  apiVersion: batch/v1
  kind: CronJob
  spec:
    schedule: "@daily"
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: task, image: "task:1"}]}}}}
steps:
  template: [{}, {spec: {jobTemplate: {spec: {template: {spec: {restartPolicy: OnFailure}}}}}}]
---
name: pod
object:
  apiVersion: v1
  kind: Pod
  spec: {containers: [{name: web, image: "web:1"}]}
steps:
  image: [{}, {spec: {containers: [{name: web, image: "web:2"}]}}]
  image-to-latest: [{}, {spec: {containers: [{name: web, image: "web:latest"}]}}]
  arguments: [{}, {spec: {containers: [{name: web, image: "web:1", args: [-v]}]}}]
  deadline: [{}, {spec: {activeDeadlineSeconds: 60}}]

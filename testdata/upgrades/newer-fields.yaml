name: indexed-job
object:
  apiVersion: batch/v1
  kind: Job
  spec:
    completionMode: Indexed
    completions: 2
    template:
      metadata: {labels: {app: task, tier: back}}
      spec: {restartPolicy: Never, containers: [{name: task, image: "task:1"}]}
steps:
  selector:
    - {spec: {manualSelector: true, selector: {matchLabels: {app: task}}}}
    - {spec: {manualSelector: true, selector: {matchLabels: {app: task, tier: back}}}}
  limit-per-index: [&limit {spec: {backoffLimitPerIndex: 1}}, {spec: {backoffLimitPerIndex: 2}}]
  failed-indexes: [*limit, {spec: {backoffLimitPerIndex: 1, maxFailedIndexes: 1}}]
  success-policy: [{}, {spec: {successPolicy: {rules: [{succeededCount: 1}]}}}]
  manager: [{}, {spec: {managedBy: example.com/queue}}]
  time-to-live: [{}, {spec: {ttlSecondsAfterFinished: 60}}]
---
name: addressed-service
object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}}
steps:
  addresses:
    - {spec: {clusterIP: 10.96.0.11, clusterIPs: [10.96.0.11]}}
    - {spec: {clusterIP: 10.96.0.12, clusterIPs: [10.96.0.12]}}
  addresses-written: [{spec: {clusterIP: 10.96.0.13}}, {spec: {clusterIP: 10.96.0.13, clusterIPs: [10.96.0.13]}}]
  family: [{spec: {ipFamilies: [IPv4]}}, {spec: {ipFamilies: [IPv6]}}]
---
name: attributes-class
object: {apiVersion: storage.k8s.io/v1, kind: VolumeAttributesClass, driverName: example.com, parameters: {a: b}}
steps:
  driver: [{}, {driverName: example.org}]
  parameters: [{}, {parameters: {a: c}}]
  label: [{}, {metadata: {labels: {version: "2"}}}]
---
name: resource-claim
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  spec: {devices: {requests: [{name: card, exactly: {deviceClassName: small}}]}}
steps:
  class: [{}, {spec: {devices: {requests: [{name: card, exactly: {deviceClassName: large}}]}}}]
  label: [{}, {metadata: {labels: {version: "2"}}}]
---
name: resource-claim-template
object:
  apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  spec: {spec: {devices: {requests: [{name: card, exactly: {deviceClassName: small}}]}}}
steps:
  class: [{}, {spec: {spec: {devices: {requests: [{name: card, exactly: {deviceClassName: large}}]}}}}]
  label: [{}, {metadata: {labels: {version: "2"}}}]
---
name: service-range
object: {apiVersion: networking.k8s.io/v1, kind: ServiceCIDR, spec: {cidrs: [192.0.2.0/24]}}
steps:
  range: [{}, {spec: {cidrs: [198.51.100.0/24]}}]
  label: [{}, {metadata: {labels: {version: "2"}}}]
---
name: address
object:
  apiVersion: networking.k8s.io/v1
  kind: IPAddress
  spec: {parentRef: {group: example.com, resource: pools, name: a}}
steps:
  parent: [{metadata: {name: 203.0.113.1}}, {metadata: {name: 203.0.113.1}, spec: {parentRef: {name: b}}}]
  label: [{metadata: {name: 203.0.113.2}}, {metadata: {name: 203.0.113.2, labels: {version: "2"}}}]

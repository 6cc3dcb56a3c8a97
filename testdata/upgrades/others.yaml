name: secret
object: {apiVersion: v1, kind: Secret}
steps:
  type: [&plain {stringData: {username: a}}, {type: kubernetes.io/basic-auth, stringData: {username: a}}]
  type-written: [*plain, {type: Opaque, stringData: {username: b}}]
  sealed: [*plain, &sealed {immutable: true, stringData: {username: b}}]
  sealed-data: [*sealed, {immutable: true, stringData: {username: c}}]
  sealed-encoded: [*sealed, {immutable: true, data: {username: Yg==}}]
  unsealed: [*sealed, {stringData: {username: b}}]
---
name: config-map
object: {apiVersion: v1, kind: ConfigMap, data: {a: b}}
steps:
  data: [{}, {data: {a: c}}]
  sealed-data: [&sealed {immutable: true}, {immutable: true, data: {a: c}}]
  sealed-binary: [*sealed, {immutable: true, binaryData: {c: Yg==}}]
  sealed-label: [*sealed, {immutable: true, metadata: {labels: {a: b}}}]
---
name: role-binding
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}
steps:
  role: [{}, {roleRef: {kind: ClusterRole}}]
  subjects: [{}, {roleRef: {apiGroup: rbac.authorization.k8s.io}, subjects: [{kind: User, name: a}]}]
---
name: cluster-role-binding
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}}
steps:
  role: [{}, {roleRef: {name: b}}]
  role-and-stray-namespace: [{}, {metadata: {namespace: other}, roleRef: {name: b}}]
  renamed: [{}, {metadata: {name: other}, roleRef: {name: b}}]
---
name: priority-class
object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 10}
steps:
  value: [{}, {value: 20}]
  preemption: [{}, {preemptionPolicy: Never}]
  description: [{}, {description: Urgent, preemptionPolicy: PreemptLowerPriority}]
---
name: runtime-class
object: {apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
steps:
  handler: [{}, {handler: b}]
  scheduling: [{}, {scheduling: {nodeSelector: {a: b}}}]
---
name: quota
object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "1"}}}
steps:
  scopes: [{}, {spec: {scopes: [BestEffort]}}]
  scopes-reordered: [{spec: {scopes: [BestEffort, Terminating]}}, {spec: {scopes: [Terminating, BestEffort]}}]
---
name: revision
object: {apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {a: b}}
steps:
  data: [{}, {data: {a: c}}]
  number: [{}, {revision: 2}]
---
name: crd
object:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: queues.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Queue, plural: queues}
    versions: [&v1 {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
steps:
  scope: [{}, {spec: {scope: Cluster}}]
  kind: [{}, {spec: {names: {kind: Line}}}]
  short-names: [{}, {spec: {names: {shortNames: [qu]}}}]
  stored-version-dropped: [{}, {spec: {versions: [&v2 {<<: *v1, name: v2}]}}]
  stored-version-kept: [{}, &both {spec: {versions: [{<<: *v1, served: false, storage: false}, *v2]}}]
  other-version-dropped: [*both, {spec: {versions: [*v2]}}]

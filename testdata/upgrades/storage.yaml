name: claim
object:
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}
steps:
  access-modes: [{}, {spec: {accessModes: [ReadWriteMany]}}]
  shrinks: [{}, {spec: {resources: {requests: {storage: 1Gi}}}}]
  same-size: [{}, {spec: {volumeMode: Filesystem, resources: {requests: {storage: 2048Mi}}}}]
  class: [&fast {spec: {storageClassName: fast}}, {spec: {storageClassName: slow}}]
  class-dropped: [*fast, {}]
  class-named: [{}, *fast]
  volume-named: [{}, &volume {spec: {volumeName: a}}]
  volume: [*volume, {spec: {volumeName: b}}]
  selector: [{}, {spec: {selector: {matchLabels: {a: b}}}}]
---
name: volume
object:
  apiVersion: v1
  kind: PersistentVolume
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
steps:
  source: [{}, {spec: {hostPath: {path: /b}}}]
  mode: [{}, {spec: {volumeMode: Block}}]
  capacity: [{}, {spec: {capacity: {storage: 2Gi}, storageClassName: a, persistentVolumeReclaimPolicy: Delete}}]
  affinity-added:
    - {}
    - &near {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}}
  affinity-dropped: [*near, {}]
---
name: storage-class
object: {apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a}
steps:
  provisioner: [{}, {provisioner: example.com/b}]
  parameters: [{}, {parameters: {type: fast}}]
  reclaim-policy: [{}, {reclaimPolicy: Retain}]
  binding-mode: [{}, {volumeBindingMode: WaitForFirstConsumer}]
  expansion: [{}, {allowVolumeExpansion: true, reclaimPolicy: Delete, volumeBindingMode: Immediate}]
---
name: driver
object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {requiresRepublish: false}}
steps:
  attach: [{}, {spec: {attachRequired: false}}]
  modes: [{}, {spec: {volumeLifecycleModes: [Ephemeral]}}]
  group-policy: [{}, {spec: {fsGroupPolicy: File}}]
  pod-info: [{}, {spec: {podInfoOnMount: true}}]
  capacity: [{}, {spec: {storageCapacity: true, attachRequired: true, volumeLifecycleModes: [Persistent]}}]
---
name: capacity
object: {apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, storageClassName: a}
steps:
  class: [{}, {storageClassName: b}]
  size: [{}, {capacity: 1Gi}]
---
name: attachment
object:
  apiVersion: storage.k8s.io/v1
  kind: VolumeAttachment
  spec: {attacher: example.com, nodeName: a, source: {persistentVolumeName: a}}
steps:
  node: [{}, {spec: {nodeName: b}}]
  label: [{}, {metadata: {labels: {a: b}}}]

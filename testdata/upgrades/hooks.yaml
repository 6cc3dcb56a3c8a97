name: hook
object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}}
steps:
  deleted-first:
    - metadata: &usual {annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
    - {metadata: *usual, roleRef: {name: b}}
  deleted-after:
    - metadata: &tidy {annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-succeeded}}
    - {metadata: *tidy, roleRef: {name: b}}
  stays:
    - metadata: &stays {annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed}}
    - metadata: *stays
  stays-and-changes: [{metadata: *stays}, {metadata: *stays, roleRef: {name: b}}]
  joins-release: [{metadata: *usual}, {}]
  joins-release-once-deleted: [{metadata: *tidy}, {}]
  leaves-release: [{}, {metadata: *usual, roleRef: {name: b}}]

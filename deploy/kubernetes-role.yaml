# All that `discobench run --lab kubernetes:N` does in a namespace. Bind it to the user or the service account.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: discobench
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, watch, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, delete]
  - apiGroups: [""]
    resources: [pods/attach, pods/portforward]
    verbs: [create, get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]

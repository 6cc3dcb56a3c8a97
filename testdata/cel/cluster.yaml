apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels: {stage: production}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: limits, namespace: shop}
data: {replicas: "3"}

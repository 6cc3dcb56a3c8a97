//! Builds kustomizations as kustomize 5.8 does, and keeps the origin of every node.

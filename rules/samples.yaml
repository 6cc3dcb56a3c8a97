# What a sensible user gives for a setting: by the last whole words of its key (`ends`) or of its
# path (`paths`), as in words.toml, or by the Kubernetes type of the place where it lands. The first
# entry that fits wins. These only guide the explorer's guesses.
# `%` stands for a word made from the setting's name, so that two settings never share a key.

# Collections
- {ends: [volumemounts], type: "[]VolumeMount", value: [{name: extra, mountPath: /mnt/extra}]}
- {ends: [volumes], type: "[]Volume", value: [{name: extra, emptyDir: {}}]}
- ends: [volumeclaimtemplates]
  type: "[]PersistentVolumeClaim"
  value: [{metadata: {name: "%"}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
- {ends: [containers, sidecars], type: "[]Container", value: [{name: "%", image: "registry.example.com/tool:1.0.0"}]}
- {ends: [envfrom], type: "[]EnvFromSource", value: [{configMapRef: {name: "%"}}]}
- {ends: [env, envs, envvars, environment], type: "[]EnvVar", value: [{name: EXAMPLE_A, value: one}, {name: EXAMPLE_B, value: two}]}
- {ends: [env, envs, envvars, environment], value: {EXAMPLE_A: one, EXAMPLE_B: two}}
- {ends: [tolerations], type: "[]Toleration", value: [{key: dedicated, operator: Exists, effect: NoSchedule}]}
- ends: [topologyspreadconstraints]
  type: "[]TopologySpreadConstraint"
  value: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]
- ends: [podaffinity, podantiaffinity]
  value: &spread {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname}}]}
- ends: [nodeaffinity]
  value: &node {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: pool, operator: Exists}]}}]}
- {ends: [affinity], type: Affinity, value: {nodeAffinity: *node, podAntiAffinity: *spread}}
- {ends: [hostaliases], type: "[]HostAlias", value: [{ip: 10.0.0.10, hostnames: [db.example.com]}]}
- {ends: [resources], type: ResourceRequirements, value: {limits: {memory: 256Mi}, requests: {cpu: 100m, memory: 128Mi}}}
- {ends: [requests, limits], value: {cpu: 100m, memory: 128Mi}}
- {ends: [securitycontext], type: SecurityContext, value: {seccompProfile: {type: RuntimeDefault}}}
- {ends: [probe], type: Probe, value: {exec: {command: ["true"]}, periodSeconds: 20}}
- {ends: [lifecycle, lifecyclehooks], type: Lifecycle, value: {preStop: {exec: {command: [sleep, "5"]}}}}
- {ends: [dnsconfig], type: PodDNSConfig, value: {options: [{name: ndots, value: "2"}]}}
- {ends: [strategy], value: {type: RollingUpdate}}
- {ends: [sessionaffinityconfig], value: {clientIP: {timeoutSeconds: 300}}}
- {ends: [imagepullsecrets], type: "[]LocalObjectReference", value: [{name: my-registry}]}
- {ends: [containerports], type: "[]ContainerPort", value: [{name: extra-port, containerPort: 9999}]}
- {ends: [extraports, additionalports], type: "[]ServicePort", value: [{name: extra-port, port: 9999, targetPort: 9999}]}
- {ends: [existingsecret], value: "%"}
- {ends: [existingsecret], value: {name: "%"}}
- {ends: [nodeports], value: [30001, 30002]}
- {ends: [sourceranges, cidrs], value: [10.0.0.0/8, 192.168.0.0/16]}
- {ends: [externalips, loadbalancerips], value: [203.0.113.10, 203.0.113.11]}
- {ends: [ipfamilies], value: [IPv4]}
- {ends: [accessmodes], value: [ReadWriteOnce]}
- {ends: [hosts, hostnames, domains], value: [app.example.com, www.example.com]}
- {ends: [paths], value: [/app, /api]}
- {ends: [tls], type: "[]IngressTLS", value: [{secretName: my-tls, hosts: [app.example.com]}]}
- {ends: [extraegress, extraingress], value: [{ports: [{port: 9999}]}]}
- {ends: [rules], type: "[]PolicyRule", value: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
- {ends: [matchexpressions], type: "[]LabelSelectorRequirement", value: [{key: tier, operator: Exists}]}
- {ends: [relabelings], value: [{action: labeldrop, regex: pod}]}
- ends: [extradeploy, extraobjects, extramanifests, extraresources]
  value: [{apiVersion: v1, kind: ConfigMap, metadata: {name: "%"}}]
- {ends: [command], value: [/bin/run]}
- {ends: [args, flags], value: [--example-a, --example-b]}
- {ends: [annotations], value: {example.com/%: one, example.com/%-enabled: "true"}}
- {ends: [labels, nodeselector], type: "map[string]string", value: {example.com/%: one, example.com/%-tier: two}}

# Scalars
- {ends: [enabled, enable, create, disabled, readonly, optional], type: boolean, value: true}
- {ends: [nodeport], value: 30080}
- {ends: [port], type: IntOrString, value: 9999}
- {ends: [clusterip], value: 10.96.0.50}
- {ends: [loadbalancerip, externalip, hostip, podip], value: 203.0.113.10}
- {ends: [host, hostname, domain, fqdn], value: app.example.com}
- {ends: [url, uri, endpoint], value: "https://app.example.com"}
- {ends: [issuerkind], value: Issuer}
- {ends: [namespace], value: apps}
- {ends: [email], value: admin@example.com}
- {ends: [subpath], value: data}
- {ends: [path, dir, directory, prefix], value: /%}
- {ends: [targetcpu, targetmemory], value: 60}
- {ends: [size, storage, memory, sizelimit], type: Quantity, value: 1Gi}
- {ends: [cpu], value: 100m}
- {ends: [interval, timeout], value: 30s}
- {ends: [schedule], value: "0 3 * * *"}
- {ends: [timezone], value: Etc/UTC}
- {ends: [digest], value: "sha256:0000000000000000000000000000000000000000000000000000000000000000"}
- {ends: [registry], value: registry.example.com}
- {ends: [repository, image], value: example/app}
- {ends: [tag, version], value: 1.2.3}
- {ends: [runasuser, runasgroup, fsgroup, uid, gid], value: 1001}
- {ends: [minavailable, maxunavailable, maxsurge, threshold], value: 1}
- {ends: [replicas, count, limit, weight], type: integer, value: 2}
- {ends: [seconds, percentage, utilization], value: 60}
# A password of digits shows where a template forgot its quotes.
- {ends: [password], value: "12345678"}
- {ends: [nameoverride], value: renamed}

# Choices. A guard that wants another value takes the first that differs.
- {ends: [], paths: [servicetype], choices: [ClusterIP, NodePort, LoadBalancer]}
- {ends: [], paths: [strategytype], choices: [RollingUpdate]}
- {ends: [restartpolicy], choices: [Always, OnFailure]}
- {ends: [pullpolicy], choices: [IfNotPresent, Always]}
- {ends: [trafficpolicy], choices: [Local, Cluster]}
- {ends: [sessionaffinity], choices: [ClientIP, None]}
- {ends: [dnspolicy], choices: [ClusterFirst, Default]}
- {ends: [ipfamilypolicy], choices: [PreferDualStack, SingleStack]}
- {ends: [pathtype], choices: [Prefix, ImplementationSpecific]}
- {ends: [protocol], choices: [TCP]}
- {ends: [scheme], choices: [https, http]}
- {ends: [accessmode], choices: [ReadWriteOnce, ReadWriteMany]}
- {ends: [podmanagementpolicy], choices: [Parallel, OrderedReady]}
- {ends: [storageclass, storageclassname], choices: [my-storage, "-"]}

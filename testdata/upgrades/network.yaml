name: service
object:
  apiVersion: v1
  kind: Service
  spec: {selector: {app: web}, ports: [{port: 80}]}
steps:
  to-headless: [{}, &headless {spec: {clusterIP: None}}]
  from-headless: [*headless, {}]
  empty-address: [{}, {spec: {clusterIP: ""}}]
  headless-to-node-port: [*headless, {spec: {type: NodePort}}]
  headless-to-balancer: [*headless, &balancer {spec: {type: LoadBalancer}}]
  external-to-headless: [&external {spec: {type: ExternalName, externalName: example.com}}, *headless]
  to-external: [{}, *external]
  selector: [{}, {spec: {selector: {tier: front}}}]
  to-balancer: [{}, *balancer]
  from-balancer: [*balancer, {}]
  balancer-class: [*balancer, &class {spec: {type: LoadBalancer, loadBalancerClass: example.com/a}}]
  balancer-class-dropped: [*class, *balancer]
  to-balancer-with-class: [{}, *class]
  health-port:
    - &health {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30010}}
    - {spec: {type: LoadBalancer, externalTrafficPolicy: Local, healthCheckNodePort: 30011}}
  health-port-dropped: [*health, {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}]
  family-written: [{}, {spec: {ipFamilies: [IPv4], ipFamilyPolicy: SingleStack}}]
---
name: ingress-class
object: {apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.com/a}}
steps:
  controller: [{}, {spec: {controller: example.com/b}}]
  parameters: [{}, {spec: {parameters: {kind: Settings, name: a}}}]
---
name: endpoint-slice
object: {apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: []}
steps:
  address-type: [{}, {addressType: IPv6}]
  endpoints: [{}, {endpoints: [{addresses: [192.0.2.1]}]}]

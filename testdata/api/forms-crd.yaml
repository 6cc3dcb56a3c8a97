apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: forms.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Form, plural: forms}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                byte: {type: string, format: byte}
                date: {type: string, format: date}
                date-time: {type: string, format: date-time}
                duration: {type: string, format: duration}
                email: {type: string, format: email}
                hexcolor: {type: string, format: hexcolor}
                hostname: {type: string, format: hostname}
                mac: {type: string, format: mac}
                paint: {type: string, format: paint}
                uri: {type: string, format: uri}
                uuid: {type: string, format: uuid}
                uuid4: {type: string, format: uuid4}
                either:
                  type: object
                  properties:
                    mode: {type: string, default: Address}
                    target: {type: string}
                  oneOf:
                    - properties: {mode: {enum: [Address]}, target: {format: ipv4}}
                    - properties: {mode: {enum: [Name]}}
                all:
                  type: object
                  properties:
                    low: {type: integer, default: 1}
                    high: {type: integer}
                  allOf: [{required: [low, high]}, {properties: {high: {minimum: 2}}}]
                neither:
                  type: object
                  properties:
                    user: {type: string, default: root}
                    token: {type: string}
                  not: {required: [user, token]}
                counted:
                  type: object
                  minProperties: 2
                  maxProperties: 2
                  properties:
                    a: {type: integer, default: 1}
                    b: {type: integer}
                    c: {type: integer}

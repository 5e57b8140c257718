image: registry.example.com/cache:7.2
loginSecret: ""
storage: 1Gi

version: 1
stack: docker-compose
concepts:
  service:
    is: Containers made from one image and configuration.
    found_in: services, in the Compose file
  volume:
    is: Data that outlives a container.
    found_in: volumes, in the Compose file
  override:
    is: Settings merged over the base file, automatically unless -f is given.
    found_in: compose.override.yaml

version: 1
stack: nestjs
concepts:
  module:
    is: Declares controllers and providers, and which providers others may use.
    found_in: "**/*.module.ts"
  controller:
    is: Maps routes to calls on providers.
    found_in: "**/*.controller.ts"
  provider:
    is: An injected class, a singleton by default.
    found_in: "**/*.service.ts"
  guard:
    is: Admits a request, after middleware and before interceptors and pipes.
    found_in: "**/*.guard.ts"
  dto:
    is: The validated shape of a request.
    found_in: "**/*.dto.ts"

version: 1
stack: fastapi
concepts:
  application:
    is: Joins routers, middleware and the lifespan.
    found_in: the call to FastAPI()
  router:
    is: Routes that share a prefix and dependencies.
    found_in: calls to APIRouter()
  dependency:
    is: A callable whose result is injected, once per request by default.
    found_in: arguments of Depends()
  schema:
    is: The validated shape of a request or response.
    found_in: subclasses of pydantic.BaseModel

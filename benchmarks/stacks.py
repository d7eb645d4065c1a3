"""Projects that hold a given number of routes or resources, as pairs of path and text."""

PER_FILE = 20


def fastapi(count):
    areas = [f"area{n}" for n in range(count // PER_FILE)]
    for area in areas:
        handlers = (
            f'@router.get("/item{n}/{{id}}")\n'
            f"async def item{n}(id: int, db=Depends(session)):\n"
            f'    return await db.get("{area}", id)\n'
            for n in range(PER_FILE)
        )
        head = "from fastapi import APIRouter, Depends\nfrom ..db import session\n"
        yield (
            f"app/api/{area}.py",
            f'{head}router = APIRouter(prefix="/{area}")\n{"".join(handlers)}',
        )
    yield "app/db.py", "def session(): ...\n"
    yield (
        "app/main.py",
        f"from fastapi import FastAPI\nfrom .api import {', '.join(areas)}\napp = FastAPI()\n"
        f"for area in [{', '.join(areas)}]:\n"
        '    app.include_router(area.router, prefix="/api")\n',
    )


def nestjs(count):
    areas = [f"Area{n}" for n in range(count // PER_FILE)]
    head = "import { Controller, Get, Module, Param } from '@nestjs/common';\n"
    for area in areas:
        handlers = "".join(
            f"  @Get('item{n}/:id')\n"
            f"  item{n}(@Param('id') id: string) {{ return this.store.find(id); }}\n"
            for n in range(PER_FILE)
        )
        yield (
            f"src/{area}.ts",
            f"{head}@Controller('{area}')\nexport class {area} {{\n{handlers}}}\n",
        )
    imports = "".join(f"import {{ {area} }} from './{area}';\n" for area in areas)
    yield (
        "src/main.ts",
        f"{head}{imports}@Module({{ controllers: [{', '.join(areas)}] }})\nclass Root {{}}\n"
        "const app = await NestFactory.create(Root);\napp.setGlobalPrefix('api');\n",
    )


def nextjs(count):
    yield "next.config.mjs", "export default { basePath: '/shop' };\n"
    for n in range(count // 2):
        folder = f"area{n // PER_FILE}/item{n}"
        yield f"app/(store)/{folder}/page.tsx", "export default () => <main>Item</main>;\n"
        yield f"app/api/{folder}/route.ts", "export const GET = async () => Response.json({});\n"


def kubernetes(count):
    for start in range(0, count // 2, PER_FILE // 2):
        yield f"k8s/group{start}.yaml", "".join(map(_pair, range(start, start + PER_FILE // 2)))


def _pair(n):
    return f"""---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app{n}
spec:
  template:
    metadata:
      labels: {{team: shop, app: app{n}}}
    spec:
      containers:
        - name: main
          image: shop/app{n}:1
---
apiVersion: v1
kind: Service
metadata:
  name: app{n}
spec:
  selector: {{team: shop, app: app{n}}}
  ports:
    - port: 80
"""

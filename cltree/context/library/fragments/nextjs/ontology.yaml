version: 1
stack: nextjs
concepts:
  page:
    is: The UI of one route.
    found_in: "**/app/**/page.*, or **/pages/**"
  layout:
    is: UI around child routes, which is not rendered again on navigation.
    found_in: "**/app/**/layout.*"
  route_handler:
    is: An HTTP endpoint. It cannot share a route with a page.
    found_in: "**/app/**/route.*"
  server_action:
    is: A server function that the browser calls by POST.
    found_in: code marked "use server"

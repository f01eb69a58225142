# Rows open their items by script. The text comes from an API, and people see it under a #/ route.
name: permits
url: https://city.example.com/permits
pages:
  list:
    each: tr[onclick]
    fields:
      id:
        select: "::attr(onclick)"
        regex: openDetail\('(.+?)'
      title: td.name
      url: {template: "/app/#/permit/${id}"}
    detail: {as: permit, template: "/api/permit?id=${id}"}
  permit:
    fields:
      text: {select: data.content, type: html, required: true}

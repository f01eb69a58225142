# A form that takes an offset, and answers with rows of HTML inside XML.
name: tenders
url: https://gov.example.com/module/dataproxy.jsp
pages:
  list:
    method: POST
    headers: {Content-Type: application/x-www-form-urlencoded}
    body: {column: tenders, start: 0, size: 20}
    unwrap: {xpath: //record, many: true}
    each: li
    fields: {url: "a::attr(href)", title: a, published_at: span}
    next:
      body: {start: "${page*20-20}"}

# Pages behind a login. Set MOLE_SECRET_SESSION to the cookie's value where Mole runs.
name: members
url: https://club.example.com/reports
headers: {Cookie: "session=${MOLE_SECRET_SESSION}"}
pages:
  list:
    follow:
      - {select: "a.report::attr(href)", as: report, required: true}
  report:
    fields:
      title: h1
      text: {select: .report-body, required: true}   # only members see this

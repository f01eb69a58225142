# A list of ids such as [17, 16]. Each page holds its content as JSON in a script tag.
name: stories
url: https://news.example.com/api/latest.json
pages:
  ids:
    follow:
      - {select: "[*]", template: "/stories/${value}", as: story}
  story:
    unwrap: script#__NEXT_DATA__
    fields:
      title: props.story.title
      published_at: props.story.created
      text: {select: props.story.bodyHtml, type: html}

# GraphQL with a cursor.
name: discussions
url: https://code.example.com/graphql
pages:
  posts:
    body:
      query: |
        query ($first: Int, $after: String) {
          posts(first: $first, after: $after) { nodes { id title url } pageInfo { hasNextPage endCursor } }
        }
      variables: {first: 20, after: null}
    each: data.posts.nodes
    fields: {id: id, title: title, url: url}
    next:
      select: data.posts.pageInfo.hasNextPage && data.posts.pageInfo.endCursor
      body: {variables: {after: "${value}"}}
---
# A GET API with a cursor, behind a token. Set MOLE_SECRET_SHOP where Mole runs.
name: shop-api
url: https://api.example.com/v1/products
headers: {Authorization: "Bearer ${MOLE_SECRET_SHOP}"}
pages:
  products:
    each: data.items
    fields: {id: sku, url: link, title: name, stock: inventory.count}
    next: {select: paging.cursor, template: "?cursor=${value}", until: end, depth: 100}

# A JSON API behind a token. Set MOLE_SECRET_SHOP where Mole runs.
name: shop-api
url: https://api.example.com/v1/products
headers: {Authorization: "Bearer ${MOLE_SECRET_SHOP}"}
pages:
  products:
    each: data.items
    fields: {id: sku, url: link, title: name, stock: inventory.count}

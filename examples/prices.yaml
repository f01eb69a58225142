# Product pages that are read again once they are six hours old.
name: prices
url: https://shop.example.com/catalogue
pages:
  catalogue:
    follow:
      - {select: "a.product::attr(href)", as: product, age: 6h}
    next: {select: "a.next::attr(href)", until: end, depth: 100}
  product:
    fields:
      title: h1
      price: {select: .price, type: number, required: true}

export const price = (cents) => `£${(cents / 100).toFixed(2)}`;

export const total = (products) => products.reduce((sum, product) => sum + product.cents, 0);

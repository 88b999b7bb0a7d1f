-- The tables of nightly_plan.txt. A sale with no loyalty card is booked to customer 0.
SET search_path = dw;

CREATE TABLE fact_sales (
    sale_id bigint NOT NULL,
    sale_date date NOT NULL,
    store_id integer NOT NULL,
    customer_id bigint NOT NULL,
    product_id bigint NOT NULL,
    quantity integer,
    amount numeric(14,2)
)
WITH (orientation=column, compression=middle)
DISTRIBUTE BY HASH(sale_id)
TO GROUP group_version1;

CREATE TABLE dim_store (
    store_id integer NOT NULL,
    store_name character varying(80),
    region character varying(20)
)
WITH (orientation=column, compression=low)
DISTRIBUTE BY HASH(store_id)
TO GROUP group_version1;
ALTER TABLE dim_store ADD CONSTRAINT dim_store_pkey PRIMARY KEY (store_id);

CREATE TABLE dim_customer (
    customer_id bigint NOT NULL,
    customer_name character varying(120),
    segment character varying(20),
    joined_on date
)
WITH (orientation=column, compression=low)
DISTRIBUTE BY HASH(customer_id)
TO GROUP group_version1;
ALTER TABLE dim_customer ADD CONSTRAINT dim_customer_pkey PRIMARY KEY (customer_id);

CREATE TABLE dim_product (
    product_id bigint NOT NULL,
    product_name character varying(200),
    category character varying(40)
)
WITH (orientation=column, compression=low)
DISTRIBUTE BY HASH(product_id)
TO GROUP group_version1;
ALTER TABLE dim_product ADD CONSTRAINT dim_product_pkey PRIMARY KEY (product_id);

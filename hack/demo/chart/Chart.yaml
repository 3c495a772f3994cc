apiVersion: v2
name: shop
description: The release that the demo edits
version: 1.0.0

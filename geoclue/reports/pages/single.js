openMap().then((map) => map.show(JSON.parse(byId("map").dataset.drawn)));

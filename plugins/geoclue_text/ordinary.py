"""Words on signs that say nothing of the place. Model-written, and folded."""

# Brands, and first names, that are also a place or a word in some language.
BRANDS = {
    name.replace("_", " ")
    for name in """
    toyota honda suzuki kawasaki yamaha hitachi nissan mazda subaru isuzu hino daihatsu komatsu
    kubota nikon konica minolta fuji asahi kirin sapporo tsingtao nokia scania volvo skoda dacia
    lada opel citroen renault peugeot lancia ferrari piaggio vespa iveco pontiac cadillac plymouth
    lincoln bedford vauxhall leyland bentley tacoma tahoe silverado sedona sorento ibiza cayenne
    torino marlboro winston newport dunhill montblanc evian vittel perrier volvic badoit
    san_pellegrino corona modelo estrella mahou peroni moretti amstel carlsberg tuborg heineken
    budweiser guinness pilsner lowenbrau franziskaner erdinger paulaner warsteiner stella_artois
    hoegaarden leffe san_miguel bacardi martini campari cinzano havana malibu nestle nescafe danone
    lavazza segafredo haagen dazs haagen_dazs barilla ferrero milka lindt knorr maggi fanta
    santander zurich barclays halifax allianz generali carrefour auchan lidl aldi zara mango bershka
    desigual benetton prada gucci armani versace chanel hermes lancome loreal cartier lacoste
    patagonia columbia timberland hollister abercrombie fila diadora kappa umbro adidas hilton
    sheraton marriott ramada radisson mercure novotel fairmont avis hertz europcar lufthansa iberia
    alitalia michelin pirelli bridgestone yokohama castrol repsol texaco chevron agip siemens bosch
    miele karcher wurth philips ericsson telefonica movistar vodafone maersk hanjin schenker
    hollywood new_york_times boston_market western_union moneygram kodak mercedes victoria alexandra
    elizabeth george charlotte regina virginia carolina augusta aurora eugene irving warren
    santa_claus los_angeles_lakers new_york_yankees mcdonald wendy
    """.split()
}
# Borrowed by shops and menus everywhere.
WORLDWIDE = set(
    """
    cafe caffe cafeteria creme crepe crepes creperie brasserie bistro boutique patisserie pizzeria
    ristorante trattoria osteria gelato gelateria cappuccino espresso macchiato latte panini
    focaccia bruschetta tiramisu lasagne lasagna tapas cantina taqueria cerveza hacienda fiesta
    jalapeno doner kebab durum shawarma falafel biergarten oktoberfest kindergarten apres decor
    entree resume fiance naive facade rose pokemon acai pho saute frappe souffle puree cuvee chateau
    """.split()
)
# What is often named after a far place.
BUSINESSES = set(
    """
    hotel motel hostel inn lodge resort restaurant restaurante ristorante cafe caffe coffee bar pub
    grill pizza pizzeria kebab bakery deli diner kitchen cuisine chicken steak steakhouse burger
    bagel bagels beer lager wine gin style fashion nails salon hair spa club casino cinema theatre
    theater bank insurance life air airlines airways express tours travel fc united house arms
    tavern trattoria brasserie bistro store shop market company co inc ltd
    """.split()
)
# What stands beside a place's own name.
OF_A_PLACE = set(
    """
    welcome the city town village county borough district municipality council centre center central
    station airport port harbour harbor police fire dept department library museum university
    college school hospital north south east west exit next miles mile downtown limit limits ville
    commune del della des les los las van von der den nord sud est ouest ost sur norte hbf
    """.split()
)
